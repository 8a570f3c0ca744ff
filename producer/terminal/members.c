#include "producer/terminal/members.h"

static bool put_member(Till *till, const TillmarkMember *member, GError **error) {
    if (!id_check("member", text_of(member->member), error)) {
        return false;
    }
    if (member->allowance_minor < 0 || member->allowance_minor > MAX_AMOUNT_MINOR) {
        return fail(error, ERROR_BAD_INPUT, "the allowance of %s must be from 0 to 10^12",
                    member->member);
    }
    database_run(till->db, "put_member", "si", member->member, member->allowance_minor);
    return true;
}

bool members_put(Till *till, const TillmarkMember *members, size_t count, GError **error) {
    database_begin_write(till->db);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = put_member(till, &members[i], error);
    }
    return database_end(till->db, ok, error);
}

bool members_afford(Till *till, const char *member, int64_t minor, GError **error) {
    g_autoptr(json_t) balance = database_row(till->db, "balance", "s", member);
    if (!balance) {
        return fail(error, ERROR_BAD_INPUT,
                    "member %s has no allowance on this till: take another payment", member);
    }
    int64_t left_minor = MAX(row_int(balance, "left_minor"), 0);
    char left[MONEY_TEXT_SIZE];
    char needed[MONEY_TEXT_SIZE];
    return minor <= left_minor ||
           fail(error, ERROR_BAD_INPUT,
                "member %s has %s left of this till's allowance, and this needs %s", member,
                till_money(till, left_minor, left), till_money(till, minor, needed));
}
