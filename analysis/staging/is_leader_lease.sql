/** is_leader_lease(name): Whether that is the Lease by which one of the lab's controllers elects its leader.
*/
CREATE MACRO is_leader_lease(name) AS list_contains(getvariable('leases'), name);
