#include "quote.h"

#include <stdlib.h>
#include <string.h>

char *quote_text(const char *text) {
    char *quoted = malloc(strlen(text) + 3), *end = quoted;
    *end++ = '"';
    for (; *text; text++) {
        if (*text == '"') *end++ = '\\';
        *end++ = *text;
    }
    *end++ = '"';
    *end = 0;
    return quoted;
}
