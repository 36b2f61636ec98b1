/** selects_node(terms, node, labels): Whether the `node_terms` of a shape select a node with those labels.
*/
CREATE MACRO selects_node(terms, node, labels) AS list_contains([
    NOT list_contains([_meets(r, CASE r.key WHEN 'metadata.name' THEN node ELSE labels[r.key] END) FOR r IN term],
        false)
    FOR term IN terms
], true);
