/* How long to wait for a label before a key's silence is taken at its word.
 *
 * A life table has, for each band of ages up to key_seconds, how many keys have reached it and how many got a
 * label in it. The wait is the age by which 90% of the labels that say something other than silence have
 * come. It counts as known only once enough keys have grown half as old again and have had no more.
 *
 * Silence may also mean that the labels' feed is down. So it counts only for keys that are no younger than
 * one whose label has come, and not for the time in which keys have come and labels have not. */
#pragma once

#include "daemon/models/feedback/key_table.h"

enum { AGE_BANDS = 41 };

#define LATE_SHARE 0.1

/* It is stored as a list of these numbers. A zeroed one is off. */
typedef struct {
    double key_ms;
    double wait_ms;       /* key_ms while it is not known */
    double surprise_rate; /* the share of keys whose answers differed from silence */
    double heard_ms;      /* labels are known to be coming in for the keys up to this time */
    double reviewed_ms;
    double first_label_ms; /* since that review, or 0 */
    double last_label_ms;
    double reached[AGE_BANDS];
    double answered[AGE_BANDS];
    double surprises[AGE_BANDS];  /* those answers that differed from silence */
    double counted_to[AGE_BANDS]; /* the position up to which `reached` has counted the keys */
} patience;

/* Begins a new table for keys that expire after so long, or with 0 turns it off. */
void patience_start(patience *p, double key_ms, const key_table *keys, int64_t now_ms);
/* `surprise` is 0 for an answer that says what silence does, and otherwise its weight. */
void patience_note_answer(patience *p, int64_t age_ms, double surprise, int64_t now_ms);
/* The age at which the key at a position is presumed silent, or key_ms. */
double patience_wait_ms(const patience *p, const key_table *keys, uint64_t position);
/* When patience_review() should be called, or INT64_MAX. */
int64_t patience_next_review_ms(const patience *p);
/* `usual_rate` is the share of the model's examples that differed from silence, or 0 if that is not known.
 * While far fewer keys have brought a surprise, no wait counts as known for up to half of key_seconds. */
void patience_review(patience *p, const key_table *keys, double usual_rate);
