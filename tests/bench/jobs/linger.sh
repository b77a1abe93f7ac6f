#!/bin/sh
# linger.sh: holds its cores until it is cancelled.
exec sleep 36000
