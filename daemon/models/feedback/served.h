/* What a key keeps of its prediction: for the model and for each of its shadows, the row that it made and
 * what it answered. Each such part has the model's `serial` and `bits`, by which a model finds its own,
 * whatever has been promoted or rolled back since. */
#pragma once

#include "daemon/models/model.h"
#include "daemon/models/records/row_codec.h"

/* Appends one part, after its size. */
void served_write(const model *m, const prediction *p, buffer *out);
/* Appends a part for each example, from what model_predict() has just left in `w`. */
bool served_write_batch(const model *m, const batch *b, workspace *w, buffer *out, fault *f);
/* Takes the next part off what those wrote, with its size. */
span served_take_part(span *rest);

typedef enum { SERVED_UNREADABLE, SERVED_BY_ANOTHER, SERVED_BY_ITSELF } served_by;

/* Finds among a key's parts the row for take_row() that suits the model best. Under the same `bits` a feature
 * has the same index, so another model's row will do, though it may lack some n-grams and crosses. */
served_by served_find(const model *m, span parts, span *found);
/* The row of the first part, which is that of the model that answered. It is empty if there is none. */
span served_first(span parts);
