export const GIT_HISTORY_METHODS = {}
