#!/bin/sh
# block.sh LOG FIFO: holds its cores until a line comes through FIFO, and records when it ends.
read -r _ <"$2"
exec date +%s.%N >>"$1"
