cmake_minimum_required(VERSION 3.13)
project(quote C)
option(QUOTE_TESTS "Build the tests" ON)

add_library(quote src/quote.c)
target_include_directories(quote PUBLIC include)

if(QUOTE_TESTS)
  enable_testing()
  add_executable(test_quote tests/test_quote.c)
  target_link_libraries(test_quote quote)
  add_test(NAME plain_text COMMAND test_quote)
endif()
