#include "cli/command.h"
#include "common/io/process.h"
#include "console/log_copy.h"

#include <inttypes.h>

static const Setting COPY_SETTINGS[] = {
    {"from_topic", "TOPIC", "The uploads topic of the old pipeline", NULL, SETTING_FLAG_ONLY},
    {"since", "TIME", "Only what was logged this recently", NULL, SETTING_FLAG_ONLY},
    {0},
};

static bool copy_log(Invocation *call, GError **error) {
    const char *topic = NULL;
    int64_t since_ms = FOREVER_MS;
    if (!settings_require(call->settings, "from_topic", &topic, error) ||
        (settings_given(call->settings, "since") &&
         !settings_duration(call->settings, "since", &since_ms, error))) {
        return false;
    }
    CopyCounts counts = {0};
    g_autoptr(Pipeline) pipeline = pipeline_open(call->site, error);
    if (!pipeline || !log_copy(pipeline, topic, clock_now_ms() - since_ms, &counts, error)) {
        return false;
    }
    log_progress_end();
    log_info("Copied %" PRId64 " messages to %s.", counts.copied, call->site->uploads_topic);
    if (counts.decisions > 0) {
        log_warning("review decisions left behind: %" PRId64
                    ". Their records are held again: see `tillmark review list`",
                    counts.decisions);
    }
    if (counts.unplaced > 0) {
        log_warning("messages left behind as unreadable or of no terminal: %" PRId64,
                    counts.unplaced);
    }
    call->needs_person = counts.decisions + counts.unplaced > 0;
    return true;
}

const Command copy_log_commands[] = {
    {"copy-log",
     SECTION_REPAIR,
     NULL,
     "Copy uploads into a new pipeline, to change the partition count",
     "tillmark init --name wide --partitions 48 --timezone Europe/Berlin\n"
     "tillmark copy-log --name wide --from-topic tillmark.uploads",
     copy_log,
     {COPY_SETTINGS, SITE_SETTINGS}},
    {0},
};
