export const CONNECTION_METHODS = {}
