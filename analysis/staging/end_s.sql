/** end_s(): When observation ended. The views of jobs, pods and nodes stop here.
*/
CREATE MACRO end_s() AS getvariable('end_s');
