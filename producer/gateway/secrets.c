#include "producer/gateway/secrets.h"

#include "common/io/log.h"

enum {
    SOUND_SECRET_BYTES = 16
};

const Setting SECRET_SETTINGS[] = {
    {"secret", "TEXT", "Signs tokens; make one with `openssl rand -hex 32`"},
    {"secret_file", "FILE", "Holds the secret, which keeps it out of process lists"},
    {0},
};

const Setting PREVIOUS_SECRET_SETTINGS[] = {
    {"previous_secret", "TEXT", "Its tokens are accepted too, during a rotation"},
    {"previous_secret_file", "FILE", "Holds the previous secret"},
    {0},
};

bool secret_read(const Settings *settings, const char *name, char **secret, GError **error) {
    g_autofree char *file_name = g_strconcat(name, "_file", NULL);
    const char *path = settings_text(settings, file_name);
    g_autofree char *text = g_strdup(settings_text(settings, name));
    g_autoptr(GError) cause = NULL;
    gsize length = 0;
    if (path && text) {
        return fail(error, ERROR_BAD_SETTINGS, "give %s or %s, not both", name, file_name);
    }
    if (path && !g_file_get_contents(path, &text, &length, &cause)) {
        return fail(error, ERROR_BAD_SETTINGS, "%s: %s", file_name, cause->message);
    }
    if (path && strlen(text) != length) {
        return fail(error, ERROR_BAD_SETTINGS, "%s: %s must be UTF-8 text, not UTF-16 or binary",
                    file_name, path);
    }
    *secret = NULL;
    if (!text) {
        return true;
    }
    /* What an editor adds is no part of it. */
    const char *bare = g_strstrip(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0));
    if (!*bare) {
        return fail(error, ERROR_BAD_SETTINGS, "%s is empty", path ? path : name);
    }
    if (strlen(bare) < SOUND_SECRET_BYTES) {
        log_warning("the %s is short enough to guess; `openssl rand -hex 32` makes a sound one",
                    name);
    }
    *secret = g_strdup(bare);
    return true;
}
