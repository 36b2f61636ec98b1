/** judged(job): Whether the verdict is about that job. A run on a user's cluster answers only for its own.
*/
CREATE MACRO judged(job) AS NOT is_shared() OR is_recording() OR NOT contains(job, '/');
