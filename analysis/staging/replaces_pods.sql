/** replaces_pods(kind, load): Whether a job is known to have a controller that makes its pods, and replaces lost ones.
*/
CREATE MACRO replaces_pods(kind, load) AS kind = 'Job' OR (load IS NOT NULL AND kind <> 'Pod');
