#!/bin/sh
# stamp.sh LOG: records when it started.
exec date +%s.%N >>"$1"
