#include "cli/rule_flags.h"

#include "common/core/fields.h"
#include "producer/import/stores_file.h"

bool rule_flags_read(const Settings *settings, RuleFlags *flags, GError **error) {
    FieldMap map;
    if (!field_map_parse(&map, "--column", settings_list(settings, "column"), error)) {
        return false;
    }
    const char *path = settings_text(settings, "stores");
    flags->values = settings_rule_values(settings);
    flags->stores = path ? stores_file_read(path, error) : json_array();
    return flags->stores != NULL;
}

void rule_flags_clear(RuleFlags *flags) {
    json_decref(flags->values);
    json_decref(flags->stores);
}
