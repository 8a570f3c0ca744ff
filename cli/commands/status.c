#include "console/status.h"
#include "cli/command.h"

static const Setting STATUS_SETTINGS[] = {
    {"store", "STORE", "Only this store's terminals", NULL, SETTING_FLAG_ONLY},
    {0},
};

static bool status(Invocation *call, GError **error) {
    g_autoptr(Pipeline) pipeline = pipeline_open(call->site, error);
    g_autoptr(json_t) document =
        pipeline ? status_document(pipeline, settings_text(call->settings, "store"), error) : NULL;
    if (document) {
        report_print_json(document);
    }
    return document != NULL;
}

const Command status_commands[] = {
    {"status",
     SECTION_ASK,
     NULL,
     "Show lag, watermarks, outcomes and holes",
     "tillmark status",
     status,
     {STATUS_SETTINGS, FORMAT_SETTINGS, SITE_SETTINGS}},
    {0},
};
