CREATE MACRO _within(t_s) AS
    NOT getvariable('recording') OR ((t_s > getvariable('start_s') OR getvariable('start_s') = 0)
        AND t_s <= getvariable('end_s'));
