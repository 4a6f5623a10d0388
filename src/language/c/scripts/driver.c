/* Runs the snippet's main, and records how far it came. It is compiled as C or as C++, as the snippet is. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif
int __real_main(int, char **, char **);
__attribute__((weak)) void reproforge_print_stack(void);

static int open_cell = -1;
static off_t cell_start;

static void record(const char *line) {
    const char *path = getenv("REPROFORGE_RECORD");
    int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT, 0600) : -1;
    if (file < 0) return;
    write(file, line, strlen(line));
    write(file, "\n", 1);
    close(file);
}

/* Records what the open cell printed, and opens another unless the index is negative. */
void reproforge_cell(int index) {
    static char line[50000];
    const char *path = getenv("REPROFORGE_OUTPUT");
    int output = path ? open(path, O_RDONLY) : -1;
    if (output < 0) return;
    if (open_cell >= 0) {
        int start = sprintf(line, "cell %d ", open_cell);
        ssize_t size = pread(output, line + start, sizeof line - start - 1, cell_start);
        line[start + (size < 0 ? 0 : size)] = 0;
        for (char *newline = line; (newline = strchr(newline, '\n'));) *newline = 31;
        record(line);
    }
    cell_start = lseek(output, 0, SEEK_END);
    close(output);
    open_cell = index;
    sprintf(line, "cell %d ", index);
    if (index >= 0) record(line);
}

static void give_up(int number) {
    record("hang");
    if (reproforge_print_stack) reproforge_print_stack();
    _exit(124);
}

int __wrap_main(int count, char **words, char **variables) {
    char line[40];
    /* What was printed before a crash is not lost. */
    setvbuf(stdout, 0, _IONBF, 0);
    if (getenv("REPROFORGE_HANG_AFTER")) {
        signal(SIGALRM, give_up);
        alarm(atoi(getenv("REPROFORGE_HANG_AFTER")));
    }
    if (getenv("REPROFORGE_ECHO")) {
        sprintf(line, "echo %d", atoi(getenv("REPROFORGE_ECHO")));
        record(line);
    }
    int status = __real_main(count, words, variables);
    reproforge_cell(-1);
    record("end");
    return status;
}
#ifdef __cplusplus
}
#endif
