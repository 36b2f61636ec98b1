/** skew_s(): How far apart two watches may report the same moment.
*/
CREATE MACRO skew_s() AS getvariable('watch_skew_s');
