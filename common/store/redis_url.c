#include "common/store/redis_url.h"

#include <string.h>

#define SENTINEL_SCHEME "redis+sentinel://"

enum {
    REDIS_PORT = 6379,
    SENTINEL_PORT = 26379
};

static bool fail_form(GError **error) {
    return fail(error, ERROR_BAD_SETTINGS,
                "redis must be redis://[USER:PASSWORD@]HOST:PORT[/DB], unix:///PATH or, with up to "
                "%d Sentinels, " SENTINEL_SCHEME "[USER:PASSWORD@]HOST:PORT,HOST:PORT/PRIMARY[/DB]",
                MAX_SENTINELS);
}

static bool add_host(RedisUrl *url, GUri *uri, int usual_port) {
    if (!uri || !g_uri_get_host(uri) || url->host_count == MAX_SENTINELS) {
        return false;
    }
    int port = g_uri_get_port(uri);
    url->hosts[url->host_count++] =
        (RedisHost){g_strdup(g_uri_get_host(uri)), port <= 0 ? usual_port : port};
    url->user = url->user ? url->user : g_strdup(g_uri_get_user(uri));
    url->password = url->password ? url->password : g_strdup(g_uri_get_password(uri));
    return true;
}

static bool read_sentinel_query(RedisUrl *url, const char *query) {
    g_autoptr(GHashTable) options = g_uri_parse_params(query, -1, "&", G_URI_PARAMS_NONE, NULL);
    url->sentinel_password =
        options ? g_strdup(g_hash_table_lookup(options, "sentinel_password")) : NULL;
    return options && g_hash_table_size(options) == (url->sentinel_password != NULL);
}

/* A URL has room for one host, so each of the list is read as a URL of its own. */
static bool parse_sentinels(const char *rest, RedisUrl *url) {
    g_auto(GStrv) halves = g_strsplit(rest, "?", 2);
    g_auto(GStrv) steps = g_strsplit(halves[0] ? halves[0] : "", "/", 3);
    if (g_strv_length(steps) < 2 || !*steps[1]) {
        return false;
    }
    const char *at_sign = strrchr(steps[0], '@');
    const char *list = at_sign ? at_sign + 1 : steps[0];
    g_auto(GStrv) hosts = g_strsplit(list, ",", -1);
    for (char **host = hosts; *host; host++) {
        g_autofree char *one =
            g_strdup_printf("redis://%.*s%s", (int)(list - steps[0]), steps[0], g_strstrip(*host));
        g_autoptr(GUri) uri = g_uri_parse(one, G_URI_FLAGS_HAS_PASSWORD, NULL);
        if (!**host || !add_host(url, uri, SENTINEL_PORT)) {
            return false;
        }
    }
    url->service = g_uri_unescape_string(steps[1], NULL);
    url->database = g_strdup(steps[2]);
    url->address = g_strconcat(SENTINEL_SCHEME, list, "/", steps[1], NULL);
    return url->service && url->host_count > 0 &&
           (!halves[1] || read_sentinel_query(url, halves[1]));
}

bool redis_url_parse(const char *text, RedisUrl *url, GError **error) {
    *url = (RedisUrl){0};
    if (g_str_has_prefix(text, SENTINEL_SCHEME)) {
        return parse_sentinels(text + strlen(SENTINEL_SCHEME), url) || fail_form(error);
    }
    g_autofree char *whole = g_strconcat(strstr(text, "://") ? "" : "redis://", text, NULL);
    g_autoptr(GUri) uri = g_uri_parse(whole, G_URI_FLAGS_HAS_PASSWORD, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "";
    if (g_str_has_prefix(whole, "rediss")) {
        return fail(error, ERROR_BAD_SETTINGS,
                    "redis: rediss:// is not supported; reach Redis through a local TLS tunnel");
    }
    if (g_str_equal(scheme, "unix")) {
        url->hosts[url->host_count++].host = g_strdup(g_uri_get_path(uri));
        url->user = g_strdup(g_uri_get_user(uri));
        url->password = g_strdup(g_uri_get_password(uri));
    } else if (g_str_equal(scheme, "redis") && add_host(url, uri, REDIS_PORT)) {
        const char *path = g_uri_get_path(uri);
        url->database = g_strdup(path + (*path == '/'));
    } else {
        return fail_form(error);
    }
    url->address = g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO);
    return true;
}

void redis_url_clear(RedisUrl *url) {
    for (int i = 0; i < url->host_count; i++) {
        g_free(url->hosts[i].host);
    }
    g_free(url->service);
    g_free(url->sentinel_password);
    g_free(url->user);
    g_free(url->password);
    g_free(url->database);
    g_free(url->address);
    *url = (RedisUrl){0};
}
