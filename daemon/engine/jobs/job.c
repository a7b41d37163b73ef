#include "daemon/engine/jobs/job.h"

#include "daemon/base/discard.h"

job *job_create(bool (*run)(call *)) {
    job *j = malloc(sizeof *j);
    if (j == NULL)
        return NULL;
    memset(j, 0, offsetof(job, fault));
    j->run = run;
    j->grant = &grant_of_everything;
    return j;
}

void job_destroy(job *j) {
    discard(j->reply.body.data);
    discard(j->output.data);
    free(j->members);
    free(j);
}

void job_refuse_for_memory(job *j) {
    (void)fail_memory(&j->fault);
    reply_open(&j->reply, NULL);
    reply_fail(&j->reply, &j->fault);
    j->ok = false;
    j->refused = true;
}

job *job_list_take(job_list *list) {
    job *first = TAILQ_FIRST(list);
    if (first != NULL)
        TAILQ_REMOVE(list, first, link);
    return first;
}
