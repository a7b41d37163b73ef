#include "clients/cli/eval/confusion.h"

bool confusion_add(confusion *c, size_t actual, size_t predicted) {
    size_t pair[] = {actual, predicted};
    size_t *count = dict_ensure(&c->pairs, (span){(const char *)pair, sizeof pair}, sizeof *count);
    if (count == NULL)
        return false;
    *count += 1;
    c->rows += 1;
    c->right += predicted == actual;
    c->abstained += predicted == ABSTAINED;
    return true;
}

void confusion_fini(confusion *c) {
    dict_fini(&c->pairs);
}

double confusion_count(const confusion *c, size_t actual, size_t predicted) {
    size_t pair[] = {actual, predicted};
    const size_t *count = dict_find(&c->pairs, (span){(const char *)pair, sizeof pair});
    return count ? (double)*count : 0;
}

class_counts confusion_of_class(const confusion *c, size_t place) {
    class_counts counts = {.right = confusion_count(c, place, place)};
    DICT_EACH (size_t, count, &c->pairs) {
        size_t pair[2];
        memcpy(pair, dict_key(count).data, sizeof pair);
        counts.actual += pair[0] == place ? (double)*count : 0;
        counts.predicted += pair[1] == place ? (double)*count : 0;
    }
    return counts;
}
