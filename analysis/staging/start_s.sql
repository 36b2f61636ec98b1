/** start_s(): Where what is known begins: 0, except in a window, or a recording that has let go of its oldest part.
*/
CREATE MACRO start_s() AS getvariable('start_s');
