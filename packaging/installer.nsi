; The per-user Windows installer. scripts/package defines VERSION, FILES and OUTPUT.
;
;   setup.exe /S [/WALLPAPER] [/BRIDGE] [/D=FOLDER]
;   uninstall.exe /S [/PURGE]

Target amd64-unicode
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID zlib

!include MUI2.nsh
!include FileFunc.nsh
!include LogicLib.nsh
!include Sections.nsh

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Collie"
!define COLLIE '"$INSTDIR\collie.exe"'

Name Collie
BrandingText "Collie ${VERSION}"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\Collie"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation

!define MUI_ICON collie.ico
!define MUI_UNICON collie.ico
!define MUI_COMPONENTSPAGE_NODESC
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_TEXT "Open Collie"
!define MUI_FINISHPAGE_RUN_FUNCTION OpenCollie
!insertmacro MUI_PAGE_COMPONENTS
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_COMPONENTS
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Leaves the exit code in $0. Collie's own words go to the list of details.
!macro Collie arguments
    nsExec::ExecToLog '${COLLIE} ${arguments}'
    Pop $0
!macroend

!macro CollieOrSay arguments failure
    !insertmacro Collie "${arguments}"
    ${If} $0 != 0
        SetDetailsView show
        SetErrorLevel 1
        MessageBox MB_ICONEXCLAMATION "${failure}" /SD IDOK
    ${EndIf}
!macroend

!macro SelectBy flag section
    ${GetParameters} $0
    ClearErrors
    ${GetOptions} $0 ${flag} $1
    ${IfNot} ${Errors}
        !insertmacro SelectSection ${section}
    ${EndIf}
!macroend

; A program that is running cannot be overwritten, but it can be moved. The next update clears it away.
!macro Replace name
    Rename "$INSTDIR\${name}" "$1\${name}"
    File "${FILES}/${name}"
!macroend

!macro AnnouncePath
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 STR:Environment /TIMEOUT=1000
!macroend

; collie-window starts `collie app` with no console window.
!macro Shortcut folder
    SetOutPath $PROFILE
    CreateShortcut "${folder}\Collie.lnk" "$INSTDIR\collie-window.exe" app "$INSTDIR\collie.ico"
!macroend

Section Collie
    SectionIn RO
    SetOutPath $INSTDIR
    CreateDirectory "$INSTDIR\.collie-update"
    GetTempFileName $1 "$INSTDIR\.collie-update"
    Delete $1
    CreateDirectory $1
    !insertmacro Replace WebView2Loader.dll
    !insertmacro Replace collie-window.exe
    !insertmacro Replace collie.exe
    File "${FILES}/LICENSE" collie.ico
    WriteUninstaller "$INSTDIR\uninstall.exe"
    !insertmacro Shortcut $SMPROGRAMS

    ; No version is listed, because `collie update` would outdate it.
    WriteRegStr HKCU "${ENTRY}" DisplayName Collie
    WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\collie.ico"
    WriteRegStr HKCU "${ENTRY}" InstallLocation $INSTDIR
    WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${ENTRY}" NoModify 1
    WriteRegDWORD HKCU "${ENTRY}" NoRepair 1

    !insertmacro CollieOrSay "update --restart" "Collie is installed, but not all that was running came back."
    RMDir /r $1
SectionEnd

Section "Add collie to PATH"
    !insertmacro CollieOrSay "path add" "Collie is installed, but PATH could not be changed."
    !insertmacro AnnouncePath
SectionEnd

Section "Desktop shortcut"
    !insertmacro Shortcut $DESKTOP
SectionEnd

Section /o "Live wallpaper, from sign-in" WALLPAPER
    !insertmacro CollieOrSay "wallpaper --install" "Collie is installed, but the wallpaper could not be set up."
SectionEnd

Section /o "Browser bridge, from sign-in" BRIDGE
    !insertmacro CollieOrSay "browser-bridge --install" "Collie is installed, but the bridge could not be set up."
SectionEnd

Function .onInit
    ; In a folder that holds other things, Collie's files and its place on PATH could not be told from theirs.
    ${DirState} $INSTDIR $0
    ${If} $0 == 1
    ${AndIfNot} ${FileExists} "$INSTDIR\collie.ico"
    ${AndIf} $INSTDIR != "$LOCALAPPDATA\Programs\Collie"
        StrCpy $INSTDIR "$INSTDIR\Collie"
    ${EndIf}
    !insertmacro SelectBy /WALLPAPER ${WALLPAPER}
    !insertmacro SelectBy /BRIDGE ${BRIDGE}
FunctionEnd

Function OpenCollie
    ExecShell "" "$SMPROGRAMS\Collie.lnk"
FunctionEnd

Section /o "un.Also delete my settings, sessions and memory" PURGE
SectionEnd

; Files go one by one, since the user may have put others beside them.
Section un.Collie
    SectionIn RO
    SetOutPath $TEMP
    ${If} ${FileExists} "$INSTDIR\collie.exe"
        ${If} ${SectionIsSelected} ${PURGE}
            !insertmacro Collie "uninstall --yes --purge"
        ${Else}
            !insertmacro Collie "uninstall --yes"
        ${EndIf}
        ${If} $0 != 0
            SetDetailsView show
            SetErrorLevel 1
            Abort "Collie could not be stopped, so it was not removed."
        ${EndIf}
        !insertmacro Collie "path remove"
        !insertmacro AnnouncePath
    ${EndIf}

    ; Windows lets go of a program a moment after it has ended.
    ${For} $1 1 40
        Delete "$INSTDIR\collie-window.exe"
        Delete "$INSTDIR\WebView2Loader.dll"
        Delete "$INSTDIR\collie.exe"
        RMDir /r "$INSTDIR\.collie-update"
        ${IfNot} ${FileExists} "$INSTDIR\collie.exe"
        ${AndIfNot} ${FileExists} "$INSTDIR\collie-window.exe"
        ${AndIfNot} ${FileExists} "$INSTDIR\.collie-update"
            ${Break}
        ${EndIf}
        Sleep 250
    ${Next}
    ${If} $1 > 40
        SetErrorLevel 1
        Abort "Collie is still open in a terminal or an editor. Close it, and uninstall again."
    ${EndIf}

    Delete "$INSTDIR\collie.ico"
    Delete "$INSTDIR\LICENSE"
    Delete "$INSTDIR\uninstall.exe"
    RMDir $INSTDIR
    RMDir "$LOCALAPPDATA\Collie"
    Delete "$SMPROGRAMS\Collie.lnk"
    Delete "$DESKTOP\Collie.lnk"
    DeleteRegKey HKCU "${ENTRY}"
SectionEnd

Function un.onInit
    !insertmacro SelectBy /PURGE ${PURGE}
FunctionEnd
