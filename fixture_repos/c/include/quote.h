/* The text between double quotes, with a backslash before each of its own. The caller frees it. */
char *quote_text(const char *text);
