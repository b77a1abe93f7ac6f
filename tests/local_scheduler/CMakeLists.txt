tercet_test(quote_tests SOURCES decisions_test.cpp lookahead_test.cpp quotes_test.cpp USES test_site)
