/** model_of(labels): The GPU model that a node's labels name.
*/
CREATE MACRO model_of(labels) AS list_any_value([labels[key] FOR key IN getvariable('model_labels')]);
