/* Stands in for libcurl, which Debian's HDF5 links for files on S3. nbody never calls it, and it
 * brings 26 more libraries, whose loading is a sixth of a short run. */
extern const char no_curl_is_empty;
