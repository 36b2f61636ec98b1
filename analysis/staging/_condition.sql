CREATE MACRO _condition(conditions, wanted, state) AS
    list_filter(conditions, lambda c: c.type = wanted AND c.status = state)[1];
