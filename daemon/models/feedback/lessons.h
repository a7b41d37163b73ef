/* Keys that are about to be learned, each with its label and with what it kept. A model and its shadows all
 * learn from one list. */
#pragma once

#include "daemon/models/feedback/served.h"

typedef struct {
    uint64_t position;
    label y;
    double weight;
    bool corrects; /* the row has been learned once, as silence */
    size_t end;    /* of its parts */
    bool is_first; /* these two say which of its parts suits the model at hand */
    served_by by;
} lesson;

/* Zero it, and reuse it. */
typedef struct {
    buffer list;
    buffer parts;
    buffer judgements; /* of the model that the keys belong to, one a lesson */
    buffer paired;     /* those of the lessons that a shadow could read */
    buffer positions;
    bool are_at_hand; /* the rows are on disk, and so close together that a replay could read them quickly */
    bool were_cited;  /* the model's log has their positions in place of their rows */
    decoded_rows rows;
    batch batch;
} lessons;

void lessons_recycle(lessons *all);
void lessons_fini(lessons *all);

/* Learns all that the model can read, which `batch` then counts, or fails and changes nothing. */
bool lessons_teach(lessons *all, model *m, workspace *w, fault *f);
/* The same for a shadow of that model, which is then compared with it. */
bool lessons_teach_shadow(lessons *all, model *shadow, workspace *w, fault *f);

static inline size_t lessons_count(const lessons *all) {
    return BUFFER_COUNT(&all->list, lesson);
}
