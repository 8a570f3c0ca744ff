#include "common/store/redis.h"

#include <errno.h>
#include <stdarg.h>

enum {
    CONNECT_WAIT_S = 3,
    REPLY_WAIT_S = 10
};

struct Redis {
    GUri *uri;
    char *address;
    redisContext *context; /* NULL while there is no connection */
    GHashTable *digests;   /* a script's source, by address, to its SHA-1 */
};

Redis *redis_new(const char *url, GError **error) {
    g_autofree char *whole = g_strconcat(strstr(url, "://") ? "" : "redis://", url, NULL);
    g_autoptr(GUri) uri = g_uri_parse(whole, G_URI_FLAGS_HAS_PASSWORD, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "";
    if (g_str_equal(scheme, "rediss")) {
        (void)fail(error, ERROR_BAD_SETTINGS,
                   "redis: rediss:// is not supported; reach Redis through a local TLS tunnel");
        return NULL;
    }
    if (!g_str_equal(scheme, "redis") && !g_str_equal(scheme, "unix")) {
        (void)fail(error, ERROR_BAD_SETTINGS,
                   "redis must be redis://[USER:PASSWORD@]HOST:PORT[/DB] or unix:///PATH");
        return NULL;
    }
    Redis *redis = g_new0(Redis, 1);
    redis->address = g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO);
    redis->uri = g_steal_pointer(&uri);
    redis->digests = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return redis;
}

void redis_free(Redis *redis) {
    g_clear_pointer(&redis->context, redisFree);
    g_uri_unref(redis->uri);
    g_free(redis->address);
    g_hash_table_unref(redis->digests);
    g_free(redis);
}

const char *redis_address(const Redis *redis) {
    return redis->address;
}

void args_add(Args *args, Text text) {
    char digits[MONEY_TEXT_SIZE];
    Text length = money_format(text.length, 0, digits);
    args->bytes = args->bytes ? args->bytes : g_string_sized_new(256);
    size_t used = args->bytes->len;
    g_string_set_size(args->bytes, used + length.length + text.length + 5);
    char *at = args->bytes->str + used;
    *at++ = '$';
    at = mempcpy(mempcpy(at, length.at, length.length), "\r\n", 2);
    at = text.length > 0 ? mempcpy(at, text.at, text.length) : at;
    at[0] = '\r';
    at[1] = '\n';
    args->count++;
}

void args_add_string(Args *args, const char *string) {
    args_add(args, text_of(string));
}

void args_add_int(Args *args, Wide value) {
    char digits[MONEY_TEXT_SIZE];
    args_add(args, money_format(value, 0, digits));
}

void args_add_all(Args *args, const Args *more) {
    if (more->count > 0) {
        args->bytes = args->bytes ? args->bytes : g_string_new(NULL);
        text_append(args->bytes, text_of_buffer(more->bytes));
        args->count += more->count;
    }
}

void args_clear(Args *args) {
    if (args->bytes) {
        g_string_free(args->bytes, TRUE);
    }
    *args = (Args){0};
}

static bool fail_connection(Redis *redis, const char *reason, GError **error) {
    (void)fail(error, ERROR_UNAVAILABLE, "Redis at %s is unavailable: %s", redis->address, reason);
    g_clear_pointer(&redis->context, redisFree);
    return false;
}

static bool fail_reply(Redis *redis, const char *reply, GError **error) {
    static const char *const PASSING[] = {"LOADING", "BUSY",       "OOM",        "READONLY",
                                          "MISCONF", "MASTERDOWN", "NOREPLICAS", "max number of"};
    static const char *const REFUSED[] = {"NOAUTH",   "WRONGPASS",      "NOPERM",      "ERR AUTH",
                                          "DB index", "can't run this", "can't access"};
    for (size_t i = 0; i < G_N_ELEMENTS(PASSING); i++) {
        if (strstr(reply, PASSING[i])) {
            return fail_connection(redis, reply, error); /* the address may lead elsewhere now */
        }
    }
    ErrorKind kind = g_str_has_prefix(reply, "NOSCRIPT") ? ERROR_STALE : ERROR_BROKEN;
    for (size_t i = 0; i < G_N_ELEMENTS(REFUSED); i++) {
        kind = strstr(reply, REFUSED[i]) ? ERROR_BAD_SETTINGS : kind;
    }
    return fail(error, (int)kind, "Redis at %s answered: %s", redis->address, reply);
}

static Reply *exchange(Redis *redis, const Args *head, const Args *tail, GError **error) {
    char count[32];
    g_snprintf(count, sizeof count, "*%zu\r\n", head->count + (tail ? tail->count : 0));
    redisAppendFormattedCommand(redis->context, count, strlen(count));
    redisAppendFormattedCommand(redis->context, head->bytes->str, head->bytes->len);
    if (tail && tail->count > 0) {
        redisAppendFormattedCommand(redis->context, tail->bytes->str, tail->bytes->len);
    }
    void *received = NULL;
    if (redisGetReply(redis->context, &received) != REDIS_OK) {
        bool timed_out = redis->context->err == REDIS_ERR_IO && errno == EAGAIN;
        fail_connection(redis, timed_out ? "no answer" : redis->context->errstr, error);
        return NULL;
    }
    g_autoptr(Reply) reply = received;
    if (reply->type == REDIS_REPLY_ERROR) {
        fail_reply(redis, reply->str, error);
        return NULL;
    }
    return g_steal_pointer(&reply);
}

/* Sends a command of two or three words, unless its last is missing. */
static bool greet(Redis *redis, const char *verb, const char *middle, const char *last,
                  GError **error) {
    if (!last || !*last) {
        return true;
    }
    g_auto(Args) args = {0};
    args_add_string(&args, verb);
    if (middle && *middle) {
        args_add_string(&args, middle);
    }
    args_add_string(&args, last);
    g_autoptr(Reply) reply = exchange(redis, &args, NULL, error);
    if (!reply) {
        g_clear_pointer(&redis->context, redisFree);
    }
    return reply != NULL;
}

static bool connect_once(Redis *redis, GError **error) {
    if (redis->context) {
        return true;
    }
    GUri *uri = redis->uri;
    struct timeval wait = {.tv_sec = CONNECT_WAIT_S};
    bool by_socket = g_str_equal(g_uri_get_scheme(uri), "unix");
    const char *path = g_uri_get_path(uri);
    int port = g_uri_get_port(uri) < 0 ? 6379 : g_uri_get_port(uri);
    redis->context = by_socket ? redisConnectUnixWithTimeout(path, wait)
                               : redisConnectWithTimeout(g_uri_get_host(uri), port, wait);
    if (redis->context->err) {
        return fail_connection(redis, redis->context->errstr, error);
    }
    redisSetTimeout(redis->context, (struct timeval){.tv_sec = REPLY_WAIT_S});
    return greet(redis, "AUTH", g_uri_get_user(uri), g_uri_get_password(uri), error) &&
           greet(redis, "SELECT", NULL, by_socket ? NULL : path + (*path == '/'), error);
}

Reply *redis_call(Redis *redis, const Args *command, GError **error) {
    return connect_once(redis, error) ? exchange(redis, command, NULL, error) : NULL;
}

Reply *redis_command(Redis *redis, GError **error, ...) {
    g_auto(Args) args = {0};
    va_list words;
    va_start(words, error);
    for (const char *word; (word = va_arg(words, const char *));) {
        args_add_string(&args, word);
    }
    va_end(words);
    return redis_call(redis, &args, error);
}

static Reply *evaluate(Redis *redis, const char *verb, const char *script, const char *prefix,
                       const Args *args, GError **error) {
    g_auto(Args) head = {0};
    args_add_string(&head, verb);
    args_add_string(&head, script);
    args_add_int(&head, 0);
    args_add_string(&head, prefix);
    return connect_once(redis, error) ? exchange(redis, &head, args, error) : NULL;
}

Reply *redis_script(Redis *redis, const char *source, const char *prefix, const Args *args,
                    GError **error) {
    char *digest = g_hash_table_lookup(redis->digests, source);
    if (!digest) {
        digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, source, -1);
        g_hash_table_insert(redis->digests, (char *)source, digest);
    }
    g_autoptr(GError) cause = NULL;
    Reply *reply = evaluate(redis, "EVALSHA", digest, prefix, args, &cause);
    if (error_is(cause, ERROR_STALE)) { /* this server has not seen the script yet */
        return evaluate(redis, "EVAL", source, prefix, args, error);
    }
    if (cause) {
        fail_with(error, &cause);
    }
    return reply;
}
