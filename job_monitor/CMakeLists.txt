tercet_library(journal SOURCES journal.cpp USES tercet_store)
tercet_library(xml_trace SOURCES xml_trace.cpp USES tercet_common PRIVATE pugixml::pugixml)
