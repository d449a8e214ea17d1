# shellcheck shell=bash
# Installed for bash-completion, which reads it at the first Tab after "muster".
eval "$(muster completion bash)"
