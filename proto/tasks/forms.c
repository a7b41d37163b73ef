/* proto/meson.build defines EACH_TASK. */
#include "proto/tasks/form.h"

#define DECLARE(name) extern const task_form form_##name;
#define LIST(name) &form_##name,
#define SPELL(name) #name,

EACH_TASK(DECLARE)

const task_form *const task_forms[] = {EACH_TASK(LIST)};

const setting setting_task = {"task",
                              "classify names a class, regress predicts a number, choose picks an action",
                              SETTING_WORD, .words = (const char *const[]){EACH_TASK(SPELL) NULL}};
