export const ROLLBACK_METHODS = {}
