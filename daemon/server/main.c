#include "daemon/base/log.h"
#include "daemon/server/startup.h"
#include "proto/base/descriptors.h"

#include <malloc.h>
#include <signal.h>
#include <sys/stat.h>

static void prepare_process(void) {
    /* A closed log pipe or a limit on file size should be an error to report, not a fatal signal. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* This also sets the mode of ipc sockets: for the owner and the group. */
    umask(S_IRWXO);
    /* Under load the same few megabytes are freed and taken again all the time, and faulting them in anew
     * would cost more than the learning. The loop's timer gives them back. */
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
    /* Each arena keeps that much, so their number must not grow with the threads. */
    mallopt(M_ARENA_MAX, 4);
    raise_descriptor_limit();
}

int main(int argc, char **argv) {
    options o;
    fault f;
    int status = 0;
    options_outcome outcome = flags_parse(&o, argc, argv, &f);
    if (outcome == OPTIONS_WRONG) {
        log_line(LOG_FAILURE, "%s (see perceptd --help)", f.message);
        status = 2;
    } else if (outcome == OPTIONS_RUN) {
        prepare_process();
        status = server_run(&o, &f) ? 0 : 1;
        if (status == 0)
            log_line(LOG_NEWS, "stopped");
        else
            log_line(LOG_FAILURE, "%s", f.message);
    }
    options_fini(&o);
    return status;
}
