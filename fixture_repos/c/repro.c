#include "quote.h"

int main(void) {
    return !quote_text("a \"b\"");
}
