#include "daemon/tasks/workspace.h"

static void each_buffer(workspace *w, void (*act)(buffer *)) {
    BUFFERS_DO(act, &w->targets, &w->scores, &w->scratch, &w->rows, &w->arrivals, &w->served, &w->memo,
               &w->judgements);
}

void workspace_recycle(workspace *w) {
    placement_recycle(&w->placement);
    completed_rows_recycle(&w->completed);
    crossed_rows_recycle(&w->crossed);
    features_recycle(&w->second_maker);
    each_buffer(w, buffer_recycle);
}

void workspace_fini(workspace *w) {
    placement_fini(&w->placement);
    completed_rows_fini(&w->completed);
    usual_values_fini(&w->next_usual);
    crossed_rows_fini(&w->crossed);
    features_fini(&w->second_maker);
    buffer_fini(&w->weights.room);
    each_buffer(w, buffer_fini);
}
