/* How far `lower` and `upper` lie from a predicted number. interval.c says how that is found. */
#pragma once

/* A zeroed one is ready. It is stored as a list of these numbers. */
typedef struct {
    double radius;
    double expected_misses;
    double excess_misses; /* lately, over those expected */
} interval_tracker;

/* Takes the size of a prediction's error. The interval is to hold `share` of the outcomes, and `unit` is
 * about as large as the targets' spread. */
void interval_note(interval_tracker *t, double error, double share, double unit);
