#!/bin/sh
case $PWD in
*/000002) exit 75 ;;
*/000003) echo diverged ;;
esac
cat deck
