#include "corrector/stock_rules.h"

#include "common/core/decimal.h"
#include "common/core/fields_json.h"

static const int64_t MAX_QUANTITY = 1000000000;

#define EACH_SKU(sku, object)                                                                      \
    for (const char *(sku) = json_object_iter_key(json_object_iter((json_t *)(object))); (sku);    \
         (sku) = json_object_iter_key(                                                             \
             json_object_iter_next((json_t *)(object), json_object_key_to_iter(sku))))

static void add_to(json_t *object, const char *sku, int64_t quantity) {
    json_object_set_new(object, sku, json_integer(document_int(object, sku, 0) + quantity));
}

static int64_t whole_quantity(const json_t *quantity) {
    char digits[JSON_NUMBER_BYTES];
    Decimal number;
    int64_t whole = 0;
    if (!decimal_read(document_scalar(quantity, digits), MARK_POINT, &number, NULL) ||
        number.units <= 0) {
        return 0;
    }
    for (; number.scale > 0; number.scale--) {
        number.units = (number.units + 9) / 10;
    }
    return decimal_round(number, 0, &whole) ? MIN(whole, MAX_QUANTITY) : MAX_QUANTITY;
}

json_t *stock_quantities(const json_t *items) {
    json_t *quantities = json_object();
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        Text sku = document_text(item, "sku");
        if (sku.length > 0 && sku.length <= MAX_SKU_BYTES && text_is_plain(sku)) {
            add_to(quantities, sku.at, whole_quantity(json_object_get(item, "quantity")));
        }
    }
    return quantities;
}

static json_t *apply(json_t *levels, json_t *added) {
    EACH_SKU(sku, added) {
        add_to(levels, sku, document_int(added, sku, 0));
    }
    return added;
}

json_t *stock_load(json_t *levels, const json_t *quantities, bool add) {
    json_t *added = json_object();
    EACH_SKU(sku, quantities) {
        add_to(added, sku,
               document_int(quantities, sku, 0) - (add ? 0 : document_int(levels, sku, 0)));
    }
    return apply(levels, added);
}

json_t *stock_reserve(json_t *levels, const json_t *wanted) {
    g_autoptr(json_t) added = json_object();
    EACH_SKU(sku, wanted) {
        int64_t quantity = document_int(wanted, sku, 0);
        if (quantity > 0 && json_object_get(levels, sku)) {
            if (document_int(levels, sku, 0) < quantity) {
                return NULL;
            }
            add_to(added, sku, -quantity);
        }
    }
    return apply(levels, g_steal_pointer(&added));
}

json_t *stock_return(json_t *levels, const json_t *returned, json_t *sold) {
    json_t *added = json_object();
    EACH_SKU(sku, returned) {
        int64_t quantity = document_int(returned, sku, 0);
        quantity = sold ? MIN(quantity, -document_int(sold, sku, 0)) : quantity;
        if (quantity > 0 && json_object_get(levels, sku)) {
            add_to(added, sku, quantity);
        }
    }
    return apply(levels, sold ? apply(sold, added) : added);
}

json_t *stock_undo(json_t *levels, const json_t *added, json_t *sold) {
    json_t *undone = json_object();
    EACH_SKU(sku, added) {
        add_to(undone, sku, -document_int(added, sku, 0));
    }
    return apply(levels, sold ? apply(sold, undone) : undone);
}
