/** is_shared(): Whether the cluster is a user's, where others may work.
*/
CREATE MACRO is_shared() AS getvariable('shared');
