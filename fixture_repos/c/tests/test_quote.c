#include <string.h>

#include "quote.h"

int main(void) {
    return strcmp(quote_text("tea"), "\"tea\"") != 0;
}
