# shellcheck shell=sh
node -p 'require("typescript/package.json").version' 2>/dev/null
