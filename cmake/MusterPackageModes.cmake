# Run by cpack on the staged files. Their folders have the umask of whoever builds the package, and
# every user must be able to read it.
execute_process(COMMAND chmod -R go=rX "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
