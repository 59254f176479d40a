#include "persona/target.h"

#include "persona/layout.h"
#include "persona/words.h"

enum { NEAR_PX = 300, AFTER_PX = 40 };

/* Whether the label is the wanted words and then a number in brackets. */
static bool differs_by_count(const char *label, const char *wanted_phrase)
{
    const char *bracket = strrchr(label, '(');
    if (!bracket || !g_ascii_isdigit(bracket[1]))
        return false;
    g_autofree char *head = g_strndup(label, bracket - label);
    g_autofree char *phrase = words_phrase(head);
    return g_str_equal(phrase, wanted_phrase);
}

static Fit phrase_fit(const char *label, const char *wanted, const char *wanted_phrase)
{
    if (g_str_equal(label, wanted))
        return FIT_EXACT;
    g_autofree char *phrase = words_phrase(label);
    if (g_str_equal(wanted_phrase, " "))
        return strstr(label, wanted) ? FIT_PHRASE : FIT_NONE;
    if (g_str_equal(phrase, wanted_phrase) || differs_by_count(label, wanted_phrase))
        return FIT_SAME_WORDS;
    if (strstr(phrase, wanted_phrase))
        return FIT_PHRASE;
    /* "Follow" must not find "Unfollow", nor "2" find "25"; but "Mug" may find "Mugs". */
    size_t length = strlen(wanted_phrase) - 1;
    g_autofree char *stem = g_strndup(wanted_phrase, length);
    bool wordlike = length > 3 && !g_ascii_isdigit(stem[length - 1]);
    return wordlike && strstr(phrase, stem + word_is_unspaced(stem + 1)) ? FIT_FRAGMENT : FIT_NONE;
}

Fit label_fit(const char *label, const char *wanted)
{
    g_autofree char *wanted_phrase = words_phrase(wanted);
    return phrase_fit(label, wanted, wanted_phrase);
}

static bool takes_action(const Item *item, ActionKind action)
{
    switch (action) {
    case ACTION_TYPE:
        return item->role == ITEM_FIELD || item->role == ITEM_SLIDER;
    case ACTION_SELECT:
        return item->role == ITEM_SELECT || item->role == ITEM_BUTTON || item->flags & ITEM_EXPANDABLE;
    case ACTION_UPLOAD:
        return item->role == ITEM_FILE || item->role == ITEM_BUTTON;
    default:
        return item->role != ITEM_SCROLLER;
    }
}

/* Among equal labels: the Search button before the Search field, the native select before a button. */
static bool suits_action(const Item *item, ActionKind action)
{
    if (action == ACTION_SELECT || action == ACTION_UPLOAD)
        return item_is_input(item);
    return action == ACTION_TYPE || action == ACTION_DRAG ||
           (action == ACTION_CLICK ? item->role != ITEM_FIELD : !item_is_input(item));
}

/* How well the text around the item matches `near`, and how far away that text is. */
static Fit near_fit(const Screen *screen, const Item *item, const char *near, double *distance)
{
    g_autofree char *phrase = words_phrase(near);
    Fit best = FIT_NONE;
    SCREEN_EACH (anchor, screen) {
        bool together = item->group && anchor->group == item->group;
        /* A control belongs to the text before it, sooner than to the text after it. */
        double gap = together ? 0 : layout_distance(item, anchor) + (anchor > item ? AFTER_PX : 1);
        bool elsewhere = !together && ((anchor->group && item->group) || gap > NEAR_PX);
        Fit fit = elsewhere ? FIT_NONE : phrase_fit(anchor->text, near, phrase);
        if (fit && anchor->group && !together)
            fit = FIT_FRAGMENT;
        if (fit > best || (fit && fit == best && gap < *distance)) {
            best = fit;
            *distance = gap;
        }
    }
    return best;
}

static const char *label_of(const cJSON *target)
{
    return cJSON_IsString(target) ? target->valuestring : json_string(target, "label", NULL);
}

Found target_find(const Screen *screen, const cJSON *target, ActionKind action)
{
    const char *label = label_of(target), *near = json_string(target, "near", NULL);
    const char *role = json_string(target, "role", NULL);
    g_autofree char *phrase = words_phrase(label);
    Found best = { 0 };
    double best_merit = 0;
    SCREEN_EACH (item, screen) {
        if (!takes_action(item, action) || (!label && !item->control) ||
            (role && !g_str_equal(role, item_role_name(item->role))))
            continue;
        Fit fit = label ? phrase_fit(item->text, label, phrase) : FIT_EXACT;
        if (label && item->alias)
            fit = MAX(fit, MIN(phrase_fit(item->alias, label, phrase), FIT_SAME_WORDS));
        double distance = 0;
        if (fit && near) {
            Fit around = near_fit(screen, item, near, &distance);
            fit = MIN(fit, around);
        }
        /* A heading may say "Log in" too, so plain words are clicked only where no control fits. */
        if (!item->control && (action == ACTION_CLICK || fit < FIT_SAME_WORDS))
            fit = fit >= FIT_SAME_WORDS || (fit == FIT_PHRASE && action != ACTION_CLICK) ? FIT_PLAIN_TEXT
                                                                                         : FIT_NONE;
        if (item->flags & (ITEM_COVERED | ITEM_DISABLED))
            fit = MIN(fit, FIT_OUT_OF_REACH);
        double merit = MIN(fit, FIT_SAME_WORDS) * 1e5 + suits_action(item, action) * 1e4 - distance * 10 +
                       (item->region == REGION_OVERLAY) * 4 + (fit == FIT_EXACT) * 2 +
                       ((item->flags & ITEM_SUBMITS) != 0);
        if (fit && merit > best_merit) {
            best = (Found){ item, fit };
            best_merit = merit;
        }
    }
    return best;
}

const char *target_option(const Item *select, const char *wanted)
{
    const char *best = NULL;
    Fit best_fit = FIT_NONE;
    for (char **option = select->options; option && *option; option++) {
        Fit fit = label_fit(*option, wanted);
        if (fit > best_fit) {
            best = *option;
            best_fit = fit;
        }
    }
    return best;
}

char *target_words(const cJSON *target)
{
    const char *label = label_of(target), *near = json_string(target, "near", NULL);
    GString *words = g_string_new(NULL);
    if (label)
        g_string_append_printf(words, "\"%s\"", label);
    else
        g_string_append_printf(words, "a %s", json_string(target, "role", "control"));
    if (near)
        g_string_append_printf(words, " near \"%s\"", near);
    return g_string_free(words, false);
}
