// Types that have moved to another assembly.
.assembly extern System.Runtime { }
.assembly extern Guarded { }
.assembly Forwarder { }
.class extern forwarder Open { .assembly extern Guarded }
.class extern PublicNested { .class extern Open }
.class extern forwarder Open`1 { .assembly extern Guarded }
.class extern forwarder Gone { .assembly extern Guarded }
