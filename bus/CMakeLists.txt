tercet_schema(message_schema messages.capnp USES tercet_records)
tercet_library(messages SOURCES message_codecs.cpp USES tercet_common PRIVATE tercet_message_schema)

# The program that links `client` or `event_loop` chooses between zmq_quick and zmq_shared.
tercet_library(client SOURCES client.cpp USES tercet_messages)
tercet_library(shell SOURCES link.cpp shell.cpp USES tercet_store tercet_log)
tercet_library(event_loop SOURCES event_loop.cpp USES tercet_shell tercet_messages)
