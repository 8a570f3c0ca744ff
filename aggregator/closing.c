#include "aggregator/closing.h"

enum {
    PAGES_PER_LIST = 1024
};

static bool overflowed(const GArray *pages, guint *counted) {
    guint added = pages->len - *counted;
    *counted = pages->len;
    return added == PAGES_PER_LIST;
}

bool closing_survey(Pipeline *pipeline, const Heads *heads, RoundScope scope, GArray *pages,
                    bool *more, GError **error) {
    guint counted = 0;
    if (!pages_due(pipeline, MIN(heads->watermark_ms, scope.close_to_ms), PAGES_PER_LIST, pages,
                   error)) {
        return false;
    }
    *more = overflowed(pages, &counted);
    if (!pages_changed(pipeline, scope.open_after_ms, PAGES_PER_LIST, pages, error)) {
        return false;
    }
    *more |= overflowed(pages, &counted);
    for (Grain grain = 0; scope.drop_gone && grain < GRAIN_COUNT; grain++) {
        Span ended = {NO_TIME, heads->gone_ms[grain] - GRAIN_MS[grain] + 1};
        if (!pages_within(pipeline, grain, ended, PAGES_PER_LIST, pages, error)) {
            return false;
        }
        *more |= overflowed(pages, &counted);
    }
    pages_sort_unique(pages);
    return true;
}

bool closing_round(Pipeline *pipeline, const Heads *heads, RoundScope scope, bool *more,
                   GError **error) {
    g_autoptr(GArray) pages = g_array_new(FALSE, FALSE, sizeof(PageId));
    g_autoptr(GArray) refused = g_array_new(FALSE, FALSE, sizeof(PageId));
    if (!closing_survey(pipeline, heads, scope, pages, more, error)) {
        return false;
    }
    for (guint done = 0; done < pages->len;) {
        g_autoptr(Publication) publication =
            publication_read(pipeline, PUBLISH_AND_CLOSE, &g_array_index(pages, PageId, done),
                             MIN(pages->len - done, PAGES_PER_PUBLISH), error);
        if (!publication || !publication_write(publication, NULL, 0, refused, error)) {
            return false;
        }
        done += (guint)publication_size(publication);
    }
    /* Readers take the watermark to mean that what ends before it has closed. */
    g_array_set_size(pages, 0);
    if (heads->watermark_ms == NO_TIME || heads->watermark_ms > scope.close_to_ms) {
        return true;
    }
    if ((*more || refused->len > 0) && !pages_due(pipeline, heads->watermark_ms, 1, pages, error)) {
        return false;
    }
    return pages->len > 0 || publish_watermark(pipeline, heads->watermark_ms, error);
}
