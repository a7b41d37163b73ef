#include "daemon/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

static bool make_folders(const char *path, mode_t mode) {
    char part[PATH_MAX];
    snprintf(part, sizeof part, "%s", path);
    for (char *slash = strchr(part, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(part, mode); /* a failure shows when the last is made */
        *slash = '/';
    }
    return mkdir(path, mode) == 0 || errno == EEXIST;
}

bool folder_lock(const char *path, mode_t mode, const char *lock_name, int *fd, fault *f) {
    char locked[PATH_MAX];
    snprintf(locked, sizeof locked, "%s/%s", path, lock_name ? lock_name : ".");
    if (!make_folders(path, mode) || (*fd = open(locked, O_CLOEXEC | (lock_name ? O_CREAT : 0), 0600)) < 0)
        return fail(f, FAULT_SYSTEM, "%s cannot be opened: %s", path, strerror(errno));
    if (flock(*fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    return errno == EWOULDBLOCK ? fail(f, FAULT_SYSTEM, "%s is in use by another perceptd", path)
                                : fail(f, FAULT_SYSTEM, "%s cannot be locked: %s", path, strerror(errno));
}
