using System;
using System.Runtime.InteropServices;

[assembly: TypeMap<Group>("library", typeof(Group))]
[assembly: TypeMapAssociation<Group>(typeof(Group), typeof(Guid))]

public class Group { }
