#include "producer/gateway/guard.h"

#include <arpa/inet.h>

bool guard_host_is_local(const char *host) {
    g_autofree char *name = g_ascii_strdown(host, -1);
    char *port = strrchr(name, ':');
    if (port && !strchr(port, ']')) {
        *port = '\0';
    }
    struct in_addr address;
    return g_str_equal(name, "localhost") || g_str_equal(name, "[::1]") ||
           (inet_pton(AF_INET, name, &address) == 1 &&
            ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

/* Any page in a local browser can send requests to loopback. It cannot hide its Origin, and a page
 * whose own name was pointed at loopback gives that name as the Host. */
static bool admit_local(HttpRequest *request) {
    const char *host = http_header(request, "Host");
    const char *origin = http_header(request, "Origin");
    const char *authority = origin ? strstr(origin, "://") : NULL;
    if (host && !guard_host_is_local(host)) {
        http_refuse(request, HTTP_FORBIDDEN,
                    "without a secret the gateway answers only as localhost or a loopback address, "
                    "not as \"%s\"",
                    host);
        return false;
    }
    if (origin && !(authority && host && g_ascii_strcasecmp(authority + 3, host) == 0)) {
        http_refuse(request, HTTP_FORBIDDEN,
                    "without a secret the gateway refuses requests from other web pages (%s)",
                    origin);
        return false;
    }
    return true;
}

static const char *presented_token(const HttpRequest *request) {
    static const char SCHEME[] = "Bearer ";
    const char *header = http_header(request, "Authorization");
    if (!header || g_ascii_strncasecmp(header, SCHEME, strlen(SCHEME)) != 0) {
        return NULL;
    }
    return header + strlen(SCHEME) + strspn(header + strlen(SCHEME), " ");
}

static bool admit_kind(HttpRequest *request, unsigned tokens, TokenKind kind) {
    if (tokens & (kind == TOKEN_OPERATOR ? TOKEN_OPERATOR | TOKEN_READER : kind)) {
        return true;
    }
    g_autoptr(GString) needed = g_string_new(NULL);
    for (unsigned each = TOKEN_TERMINAL; each <= TOKEN_OPERATOR; each <<= 1) {
        if (tokens & each) {
            g_string_append_printf(needed, "%s%s", needed->len ? " or " : "",
                                   token_kind_name((TokenKind)each));
        }
    }
    http_refuse(request, HTTP_FORBIDDEN, "%s takes a token of the kind %s, not %s",
                http_path(request), needed->str, token_kind_name(kind));
    return false;
}

bool guard_admit(const Guard *guard, HttpRequest *request, unsigned tokens, Bearer *bearer) {
    *bearer = (Bearer){0};
    if (!guard->secret) {
        return admit_local(request);
    }
    if (tokens == TOKEN_NOT_NEEDED) {
        return true;
    }
    const char *presented = presented_token(request);
    g_autofree char *token = presented ? g_strchomp(g_strdup(presented)) : NULL;
    if (!token) {
        http_refuse(request, HTTP_UNAUTHORIZED,
                    "send a token, as \"Authorization: Bearer TOKEN\"; `tillmark token` makes one");
    } else if (!token_verify(guard->secret, token, bearer) &&
               !(guard->previous_secret && token_verify(guard->previous_secret, token, bearer))) {
        http_refuse(request, HTTP_UNAUTHORIZED,
                    "the token is incomplete, or was not made with this gateway's secret");
    } else if (!revocations_known(guard->revocations)) {
        http_refuse(request, HTTP_UNAVAILABLE,
                    "the gateway has not yet read from Kafka which tokens are revoked");
    } else if (revocations_cover(guard->revocations, bearer)) {
        http_refuse(request, HTTP_UNAUTHORIZED, "the token has been revoked: ask for a new one");
    } else {
        return admit_kind(request, tokens, bearer->kind);
    }
    return false;
}
